import random

import pytest

from condortop.parsers.logs.splitter import LONGEST_RECORD
from condortop.parsers.secrets import mask
from tests.parsers.helpers import splitter, texts

STARTD = "<192.0.2.5:9618?CCBID=192.0.2.1:9618#77&noUDP>"
CLAIM = f"{STARTD}#1735786470#46#"
KEY = "0123456789abcdef0123456789abcdef"
SECRETS = [
    (f"{CLAIM}{KEY}", f"{CLAIM}..."),
    (f"{CLAIM}2837465019", f"{CLAIM}..."),
    (f'{CLAIM}[Encryption="YES";CryptoMethods="AES";]{KEY}', f"{CLAIM}..."),
    (f"{CLAIM}{KEY[:9]}\n{KEY[9:]}", f"{CLAIM}..."),
    (f"{CLAIM}{KEY},{CLAIM}{KEY}", f"{CLAIM}...,{CLAIM}..."),
    ("<192.0.2.5:1948>#2837465019", "<192.0.2.5:1948>#..."),
    (f"transkey=1#{KEY}", "transkey=1#..."),
    (f'TransferKey = "2#{KEY}"', 'TransferKey = "2#..."'),
    ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbGljZSJ9.c2lnbmF0dXJlLXNpZ25hdHVyZQ", "eyJ..."),
]
IN_FULL = {
    "Env = HF_TOKEN=SEKRET": "Env = HF_TOKEN=...",
    "Env = A=SEKRET B='SEKRET two\nSEKRET=x' 'C=SEKRET 3' D=": "Env = A=... B=... C=...",
    "PreEnv = A=SEKRET;B=SEKRET": "PreEnv = A=...",
    "New env: A=SEKRET": "New env: A=...",
    "FILETRANSFER: and environment: A=SEKRET B=SEKRET": "FILETRANSFER: and environment: A=... B=...",
    "copying Env from job PELICAN_X=SEKRET": "copying Env from job PELICAN_X=...",
    'Environment = "A=SEKRET B=\\"SEKRET\\""\nOwner = "ada"': 'Environment = "A=... B=..."\nOwner = "ada"',
    '{"Environment": "A=SEKRET", "Proc": 0}': '{"Environment": "A=...", "Proc": 0}',
    '<a n="Environment"><s>A=SEKRET</s></a>': '<a n="Environment"><s>A=...</s></a>',
    r"docker create -e A=SEKRET\ SEKRET -e B={\"k\":\"SEKRET\"} img": "docker create -e A=... -e B=... img",
    "docker create -e A=two SEKRET words -e B=SEKRET --init img": "docker create -e A=... -e B=... --init img",
    "docker run --env=A=SEKRET -e 'B=x SEKRET' img": "docker run --env=A=... -e 'B=...' img",
    "apptainer exec --env A=SEKRET,B=SEKRET x.sif": "apptainer exec --env A=... x.sif",
    "/usr/bin/env A=SEKRET B='x SEKRET' python": "/usr/bin/env A=... B='...' python",
    "+ export DB=SEKRET": "+ export DB=...",
    "APPTAINERENV_DB=SEKRET": "APPTAINERENV_DB=...",
    "environ({'DB': 'SEKRET'})": "environ({...",
    "https://ada:SEKRET@h.example/x": "https://...@h.example/x",
    "https://SEKRET@h.example/x,ftp://a:SEK@RET@h": "https://...@h.example/x,ftp://...@h",
    "s3://SEKRET:SEK/RET@bucket/x": "s3://...@bucket/x",
    "(osdf:///d.dat?a=SEKRET&b=SEKRET) failed": "(osdf:///d.dat?a=...&b=...) failed",
    "'https://h.example/x?SEKRET=='": "'https://h.example/x?...'",
    "https://h.example/x?token=SEKRET&n=1": "https://h.example/x?token=...&n=...",
    r"About to exec curl -H Authorization:\ Bearer\ SEKRET x": r"About to exec curl -H Authorization:\ Bearer\ ... x",
    "curl -H Authorization:' 'Basic' 'SEKRET x": "curl -H Authorization:' 'Basic' '... x",
    r"curl -H X-Api-Key:\ SEKRET x": r"curl -H X-Api-Key:\ ... x",
    r"sh -c train\ --token\ SEKRET\ -v last": r"sh -c train\ --token\ ... last",
    r"sh -c export\ DB=SEKRET": r"sh -c export\ DB=...",
    "Authorization: 9SEKRET9": "Authorization: ...",
    "https://h.example/x#id=SEKRET https://h.example/x#top": "https://h.example/x#id=... https://h.example/x#top",
    "GET /x?sig=SEKRET HTTP/1.1": "GET /x?sig=... HTTP/1.1",
    "check_creds: returning URL https://ap1/key/0a1b2c3d4e5f": "check_creds: returning URL https://ap1/key/...",
    "(err=5) generated password SEK!RET does not meet": "(err=5) generated password ... does not meet",
    "About to exec train --token SEKRET --epochs 3": "About to exec train --token ... --epochs 3",
    "About to exec train --password=SEKRET -v": "About to exec train --password=... -v",
    "train --db-pass 'x SEKRET' -apikey SEKRET --key SEKRET": "train --db-pass '...' -apikey ... --key ...",
    'Args = "--client_secret SEKRET"': 'Args = "--client_secret ..."',
    "Command '['login', '--token', 'SEKRET']' failed": "Command '['login', '--token', '...']' failed",
    "java -Ddb.password=SEKRET Main": "java -Ddb.password=... Main",
    "AWS_SECRET_ACCESS_KEY=SEKRET DB_PASS=SEKRET": "AWS_SECRET_ACCESS_KEY=... DB_PASS=...",
    'MyApiKey = "SEKRET"': 'MyApiKey = "..."',
    '{"access_token": "SEKRET", "n": 1}': '{"access_token": "...", "n": 1}',
    "run eyJhbGciOiJIUzI1NiJ9.eyJzdSEKRET": "run eyJ...",
    "password: SEKRET": "password: ...",
    "curl -H 'Authorization: Bearer SEKRET' -u ada:SEKRET": "curl -H 'Authorization: Bearer ...' -u ada:...",
    "Authorization: Basic SEKRET==": "Authorization: Basic ...",
    "curl -H 'X-Api-Key: SEKRET' x": "curl -H 'X-Api-Key: ...' x",
    "Cookie: id=SEKRET; b=SEKRET": "Cookie: ...",
    "mysql -h db -pSEKRET; sshpass -p SEKRET ssh": "mysql -h db -p...; sshpass -p ... ssh",
    "bad key hf_SEKRETabcdefghijklmnop.": "bad key hf_....",
    "PRIVATE KEY-----\nSEKRET\n-----END PRIVATE KEY-----": "PRIVATE KEY-----...-----END PRIVATE KEY-----",
    "Will send transfer key '1#0a1b2c'": "Will send transfer key '1#...'",
}
PUBLIC = [
    f"{CLAIM}...",
    STARTD,
    "ap1.example.org#12.0#1735786470",
    "job #3 of #4",
    "Cannot pull image docker://ubuntu:22.04@sha256:0123abcd",
    "https://h.example:8443/a/ada@example.org/x failed; URL file = osdf:///d.dat?... )",
    "Failed to read job environment: Unbalanced quote",
    "Requesting guidance from the shadow about JobEnvironment...",
    "Failed to request a new token: DAEMON:1:Failed to connect",
    "TOKEN: No token found.",
    "AUTHENTICATE:1004:Failed to authenticate using PASSWORD|AUTHENTICATE:1003:Failed",
    "Bearer token file not found; --token-file /tmp/t --bypass 3 --user 1000:1000",
    'AuthMethods = "TOKEN,FS"; SEC_PASSWORD_FILE = /etc/condor/pool; HasToken == true; NeedsToken = false',
    "Failed to get credentials: /var/lib/condor/oauth_credentials/ada/box.use",
    "apptainer exec --pwd /srv/scratch x.sif",
    "SEC_TOKEN_DIRECTORY = /etc/condor/tokens.d; AuthTokenIssuer = cm; max_tokens=100 tokenizer=bert",
    'argv[3] == "run.dag"',
    "submitting: condor_submit -a dag_node_name' '=' 'fit fit.sub",
    "Token requested; please ask collector cm1 admin to approve request ID 1234567.",
    "python -u train.py --user-dir a:b PWD=/srv",
    "bash -e run.sh task-0123456789abcdefghij",
]


@pytest.mark.parametrize("text", IN_FULL)
def test_each_kind_of_secret_is_masked_and_the_rest_stays(text):
    assert mask(text) == IN_FULL[text]
    assert mask(IN_FULL[text]) == IN_FULL[text]
    assert texts(f"01/02/25 03:04:05 first\n01/02/25 03:04:05 {text}\n")[1][18:] == IN_FULL[text]


@pytest.mark.parametrize(("secret", "masked"), SECRETS)
def test_a_secret_is_masked_wherever_the_bytes_are_cut(secret, masked):
    data = f"01/02/25 03:04:05 Got ({secret}) today\n".encode()
    for cut in range(len(data)):
        reader = splitter()
        (record,) = reader.feed("f", 0, data[:cut]) + reader.feed("f", cut, data[cut:]) + reader.flush()
        assert record.message == f"Got ({masked}) today"


@pytest.mark.parametrize("text", PUBLIC)
def test_what_is_public_stays(text):
    assert mask(text) == text


def test_cutting_a_long_line_lays_no_secret_open():
    for keep in range(1, len(KEY)):
        padding = "x" * (LONGEST_RECORD // 4 - len(CLAIM) - keep)
        (text,) = texts(f"{padding}{CLAIM}{KEY} {'y' * LONGEST_RECORD}\n")
        assert f"#46#{KEY[0]}" not in text


BREAKS = [" ", "\n", '"', "'", "\\", "=", "-", "#", "@", "://", "?", "&", "...", "é", "<", " -e ", "Env = ", "token"]


def test_no_text_around_a_secret_lays_it_open_or_crashes():
    hidden = ["--token SEKRET", "--password=SEKRET", "Bearer SEKRET", "https://h/x?a=SEKRET", "https://a:SEKRET@h/"]
    for seed in range(1500):
        chance = random.Random(seed)
        before, after = ("".join(chance.choices([*BREAKS, "a", "7"], k=8)) for _ in range(2))
        text = f"{before} x {chance.choice(hidden)} {after}"
        assert "SEKRET" not in mask(text), text


def test_an_environment_that_only_the_starter_set_is_masked_too():
    own = "Env = HOME=/home/ada OMP_NUM_THREADS=1 _CONDOR_SLOT=slot1_2"
    assert mask(own) == "Env = HOME=... OMP_NUM_THREADS=... _CONDOR_SLOT=..."


OTHER_FORMS = r"""
argv[12] == "DB_LOGIN=SEKRET"
argv[12] == "A=SEKRET;B=two SEKRET"
argv[9] == "environment = A=SEKRET"
Recursive submit command: <condor_submit_dag -no_submit -insert_env A=SEKRET;B=x' 'SEKRET -force inner.dag>
Arguments = "-p 0 -insert_env 'A=SEKRET B=SEKRET' -Dag run.dag"
SET LicenceKey "SEKRET"
EVALSET DB_PASSWORD "a SEKRET"
ERROR: run.dag (line 3): ENV SET A=SEKRET;B=SEKRET
Parsing line <VARS fit db="SEKRET" other="a SEKRET">
Submit warning: Submit:0:the line 'db = it's SEKRET' was unused by DAGMAN. Is it a typo?
From submit: WARNING: the line 'db=SEKRET' was unused by condor_submit. Is it a typo?
Argument added, Name="db"	Value="SEKRET"
submitting: /usr/bin/condor_submit -a dag_node_name' '=' 'fit -a db' '=' 'two' 'SEKRET -a x\ =\ SEKRET y=SEKRET a.sub
train --password correct' 'SEKRET -v
train --password=a'  'SEKRET''''s' 'SEKRET
train '--password=correct SEKRET' -v
train --password 'it''s a SEKRET' -v
train --password 'it'\''s a SEKRET' -v
Arguments = "--password ""correct SEKRET"" -v"
Arguments = "--password \"correct SEKRET\" -v"
train --password=!SEKRET --token=?SEKRET --secret==SEKRET --pass -SEKRET --api-key=none-SEKRET
train DB_PASSWORD_PROD=SEKRET API_KEY_2=SEKRET dbPasswordProd=SEKRET TOKEN2=SEKRET SECRET_KEY_BASE=SEKRET
train dbpass=SEKRET MYSQLPWD=SEKRET pw=SEKRET KEY=SEKRET AccountKey=SEKRET
train --token-prod SEKRET --db-password-2=SEKRET
{"db_password_prod": "SEKRET", 'Authorization': 'Basic SEKRET', 'Cookie': 'a=SEKRET; b=SEKRET'}
{"Authorization": "SEKRET"}
<password>SEKRET</password>
Max retries exceeded with url: /v1/geocode?appid=SEKRET&q=SEKRET (Caused by NewConnectionError())
"GET /?code=SEKRET HTTP/1.1" 403
api.example?key=SEKRET
ada:SEKRET@tcp(db:3306)/x
Command '['curl', '-u', 'ada:SEKRET', 'data.example']' returned 1
Command '["curl", "--user", "ada:two SEKRET"]' returned 1
Command '['mysql', '-h', 'db', '-pSEKRET']' returned 1
Command '['sshpass', '-p', 'SEKRET', 'ssh']' returned 1
Command '['docker', 'run', '-e', 'DB=two SEKRET', 'img']' returned 1
Command '['train', '--password=two SEKRET']' returned 1
Command '['curl', '-H', 'Authorization: Token SEKRET', '-H', 'X-Api-Key: SEKRET']' returned 1
curl -uada:SEKRET; curl -u ada:two' 'SEKRET; curl -u 'ada:two SEKRET'; smbclient -U ada%SEKRET
redis-cli -h db -a SEKRET; ldapsearch -x -w SEKRET
get(url, auth=('ada', 'SEKRET'))
Popen(args, env={'DB': 'SEKRET'})
AuthenticationError: Incorrect API key provided: SEKRET9x.
ValueError: invalid token 'SEKRET9'
""".strip().splitlines()


@pytest.mark.parametrize("text", OTHER_FORMS)
def test_other_quotings_and_names_are_masked_once_and_for_all(text):
    assert "SEKRET" not in mask(text) and mask(mask(text)) == mask(text)
    assert texts(f"01/02/25 03:04:05 first\n01/02/25 03:04:05 {text}\n")[1][18:] == mask(text)
