"""The files that each host starts with, and the script that boots it."""

from tests.pool.topology import HOSTS, condor_config

CONDOR_CONFIG = "etc/condor/config.d/50-pool.config"
ETC_HOSTS = "127.0.0.1 localhost\n" + "".join(f"{h['ip']} {h['fqdn']} {h['name']}\n" for h in HOSTS.values())

SCRIPTS = {
    "usr/sbin/init": """#!/bin/bash
/usr/sbin/sshd -E /var/log/sshd.log
/usr/sbin/condor_master -f &
while :; do sleep infinity; done
""",
    # Sourced by each job: its own testimony, owing nothing to the daemon logs.
    "usr/local/libexec/witness": """id=$(sed -n 's/^GlobalJobId = "\\(.*\\)"/\\1/p' "$_CONDOR_JOB_AD")
echo "$(date +%s.%3N) $id $(hostname) ${_CONDOR_SLOT:--} $$ $PPID" >> /var/local/witness
""",
    "usr/local/libexec/job-wrapper": """#!/bin/bash
case $(cat /etc/node-fault 2>/dev/null) in
  exit128) . /usr/local/libexec/witness; exit 128 ;;
  error) . /usr/local/libexec/witness; echo "software area is not mounted" > "$_CONDOR_WRAPPER_ERROR_FILE"; exit 1 ;;
esac
exec "$@"
""",
    "usr/local/share/analyze.sh": """#!/bin/bash
# analyze.sh SECONDS [ACTION [VALUE]]; a rerun takes 3 seconds unless ACTION is "persist".
. /usr/local/libexec/witness
[ "$2" != persist ] && grep -Eq '^NumShadowStarts = ([2-9]|[0-9]{2,})$' "$_CONDOR_JOB_AD" && exec sleep 3
case $2 in
  memory) exec python3 -c "import time; held = b'x' * ($3 << 20); time.sleep($1)" ;;
  result) echo 42 > result.dat ;;
  checkpoint) [ -e saved ] || { touch saved; sleep "$1"; exit 85; } ;;
  leak) (env -i setsid sleep 86400 < /dev/null > /dev/null 2>&1 &) ;;
esac
sleep "$1"
case $2 in
  exit) exit "$3" ;;
  signal) kill -"$3" $$ ;;
esac
""",
}

# Runs in the host's fresh namespaces, in its state folder. Relative paths keep ours out of /proc/mounts.
BOOT = """set -e
mount -t overlay overlay -o lowerdir=../../../root-$1,upperdir=upper,workdir=work root
cd root
mount -t proc proc proc
echo $((RANDOM % 3000 + 500)) > proc/sys/kernel/ns_last_pid || true
echo 3 > proc/sys/net/ipv4/tcp_keepalive_intvl  # this namespace only: notice a cut link in 20 s
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev/
mkdir -m 1777 dev/shm dev/pts
mount -t devpts -o newinstance,ptmxmode=666,gid=5,mode=620 devpts dev/pts
ln -s pts/ptmx dev/ptmx
pivot_root . mnt
cd /; hash -r; umount -l /mnt
hostname $2
ln -sf /usr/share/zoneinfo/$3 /etc/localtime
for user in admin $5; do useradd -m -s /bin/bash -p '*' $user; done
for user in $5; do
  install -o $user /usr/local/share/analyze.sh /home/$user/
  echo 'not a program' | install -o $user /dev/stdin /home/$user/corrupt.bin
done
install -m 666 /dev/null /var/local/witness
# The mock Docker has no daemon to change user for it.
install -d -m 777 /var/local/containers
install -m 4750 -g condor /usr/bin/setpriv /usr/bin/as-container-user
install -d -o condor -g condor $4 /var/spool/condor /var/lib/condor/execute /run/condor /run/lock/condor
mkdir -p /run/sshd
condor_token_create -identity condor@$(condor_config_val TRUST_DOMAIN) |
  install -D -m 600 /dev/stdin /etc/condor/tokens.d/condor
exec env -i --default-signal PATH=$PATH /sbin/init
"""


def etc_files(role, admin_key):
    return {
        "etc/hosts": ETC_HOSTS,
        "etc/hostname": HOSTS[role]["name"] + "\n",
        "etc/resolv.conf": "",
        "etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
        "etc/ssh/keys/admin": admin_key,
        "etc/ssh/sshd_config.d/pool.conf": "HostKey /etc/ssh/host_key\nAuthorizedKeysFile /etc/ssh/keys/%u\n"
        "PasswordAuthentication no\nUsePAM no\n",
        CONDOR_CONFIG: condor_config(role),
    }
