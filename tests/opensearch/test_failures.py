"""No failure of a cluster passes for "no lines", and no credential is shown. A stand-in on loopback plays each."""

import base64
import datetime
import gzip
import ipaddress
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from condortop.core import installer
from condortop.core.sources.stores.opensearch import cluster
from condortop.main import main
from tests.support.opensearch import FIELDS, free_port

PASSWORD = "s3cr3t-pass"
SHARDS = {"total": 2, "successful": 2, "failed": 0}
TIME = 1741082400000
BUCKET = {
    "key": {"host": "ap1", "path": "/log/ShadowLog"},
    "doc_count": 1,
    "time": {"count": 1, "min": TIME, "max": TIME},
    "offset": {"value": 1},
}
HIT = {
    "sort": [TIME, 0, "ap1", "/log/ShadowLog"],
    "_source": {"message": "03/04/25 10:00:00 (7.0) (9): Job 7.0 terminated: exited with status 0"},
}


class StandIn(ThreadingHTTPServer):
    """Holds one record. `spoil` changes each answer once the logs have been listed."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.fields, self.bucket, self.spoil = dict(FIELDS), dict(BUCKET), {}
        self.status, self.hangs, self.authorizations = 200, False, set()
        self.closing = threading.Event()
        self.url = f"opensearch+http://127.0.0.1:{self.server_port}/logs"

    def answer(self, search):
        if "logs" in search.get("aggs", ()):
            return {"_shards": SHARDS, "aggregations": {"logs": {"buckets": [self.bucket]}}}
        if "aggs" in search:
            return {"_shards": SHARDS, "aggregations": {"hosts": {"buckets": [{"newest": {"hits": {"hits": [HIT]}}}]}}}
        return {"_shards": SHARDS, "hits": {"hits": [HIT]}, **self.spoil}

    def handle_error(self, *_):
        """A client that refuses the certificate hangs up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.authorizations.add(self.headers["Authorization"])
        if server.hangs:
            server.closing.wait()
        if server.status != 200:
            reply = {"error": {"reason": f"no: {self.headers['Authorization']} {PASSWORD}"}}
        elif "_field_caps" in self.path:
            reply = {"indices": ["logs"], "fields": {name: {how["type"]: {}} for name, how in server.fields.items()}}
        else:
            lines = gzip.decompress(self.rfile.read(int(self.headers["Content-Length"]))).splitlines()
            reply = {"responses": [server.answer(json.loads(line)) for line in lines[1::2]]}
        self.send_response(server.status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with StandIn() as stand_in:
        threading.Thread(target=stand_in.serve_forever, args=(0.01,), daemon=True).start()
        yield stand_in
        stand_in.closing.set()
        stand_in.shutdown()


@pytest.fixture
def ask(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "condortop").mkdir()

    def ask(url, *options, config=f'user = "reader"\npassword = "{PASSWORD}"'):
        (tmp_path / "condortop" / "config.toml").write_text(f"[opensearch]\n{config}")
        status = main([url, "--job", "7.0", *options])
        said = "".join(capsys.readouterr())
        assert PASSWORD not in said
        assert base64.b64encode(f"reader:{PASSWORD}".encode()).decode() not in said
        return status, said

    return ask


def test_credentials_come_from_the_config_or_the_environment(server, ask, monkeypatch, tmp_path):
    status, said = ask(server.url, "--batch", "--bundle", str(tmp_path / "saved.tar.gz"))
    assert (status, "exited with status 0" in said) == (0, True)
    assert PASSWORD.encode() not in gzip.decompress((tmp_path / "saved.tar.gz").read_bytes())
    assert server.authorizations == {"Basic " + base64.b64encode(f"reader:{PASSWORD}".encode()).decode()}
    monkeypatch.setenv("CONDORTOP_OPENSEARCH_API_KEY", "a2V5")
    assert ask(server.url)[0] == 0
    assert "ApiKey a2V5" in server.authorizations
    monkeypatch.setenv("CONDORTOP_OPENSEARCH_TOKEN", "abc")
    assert ask(server.url)[0] == 0
    assert "Bearer abc" in server.authorizations


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"status": 401}, "refused the credentials"),
        ({"status": 403}, "the cluster permission `cluster_composite_ops_ro`"),
        ({"status": 429}, "refused a search (HTTP 429)"),
        ({"spoil": {"timed_out": True}}, "timed out after 30 s"),
        ({"spoil": {"_shards": {"total": 2, "successful": 1, "failed": 1}}}, "1 of 2 shards failed"),
        ({"spoil": {"_shards": {"total": 2, "successful": 1, "failed": 0}}}, "1 of 2 shards failed"),
        ({"spoil": {"status": 400, "error": {"reason": "too many clauses"}}}, "too many clauses"),
        ({"spoil": {"hits": {"hits": [{**HIT, "_source": {}}]}}}, "the field message is missing"),
        ({"bucket": {**BUCKET, "offset": {"value": 0}}}, "the field log.offset is missing in 1 of"),
        ({"bucket": {**BUCKET, "key": {"host": "ap1", "path": "/log/X.Logs"}}}, "holds no HTCondor log"),
        ({"fields": {"@timestamp": {"type": "date"}}}, "has no field host.name; set host under"),
        ({"fields": {**FIELDS, "log.offset": {"type": "keyword"}}}, "mapped as keyword; it must be a number"),
    ],
)
def test_each_failure_is_named(server, ask, change, words):
    vars(server).update(change)
    status, said = ask(server.url)
    assert status == 2
    assert words in said
    assert "none of the logs" not in said


def test_a_cluster_that_hangs_or_is_down_is_named(server, ask):
    server.hangs = True
    assert "timed out after 0.2 s" in ask(server.url, config="timeout = 0.2")[1]
    status, said = ask(f"opensearch+http://127.0.0.1:{free_port()}/logs", "--check")
    assert (status, "FIX  cannot connect to 127.0.0.1" in said) == (2, True)


@pytest.mark.parametrize("delays", [[7500], [1805], [900], [5, 400], [7205]])
def test_times_that_are_not_the_stamps_are_pointed_out(server, ask, delays):
    """The listing saw this host's newest record on time, so no later delay can be its zone."""
    hits = [{**HIT, "sort": [TIME + delay * 1000, *HIT["sort"][1:]]} for delay in delays]
    server.spoil = {"hits": {"hits": hits}}
    status, said = ask(server.url)
    assert (status, "@timestamp differs from its records' own stamps" in said) == (3, True)


def certificate(path, issuer=None, passphrase=None):
    """A file with a certificate and its key. Without an issuer it is a CA with no key usage, as `openssl req` makes."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={path.stem}")
    signer = serialization.load_pem_private_key(issuer.read_bytes(), None) if issuer else key
    signers_name = x509.load_pem_x509_certificate(issuer.read_bytes()).subject if issuer else name
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    own = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(signers_name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(own, False).add_extension(x509.BasicConstraints(not issuer, None), True)
    encryption = serialization.BestAvailableEncryption(passphrase) if passphrase else serialization.NoEncryption()
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, encryption)
    path.write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(pem) + private)
    return path


def test_certificates_are_checked_before_a_credential_is_sent(server, ask, tmp_path, monkeypatch):
    url = server.url.replace("+http", "")
    assert "write opensearch+http://" in ask(url)[1]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate(tmp_path / "server.pem", certificate(tmp_path / "ca.pem")))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    assert "certificate is not trusted" in ask(url)[1]
    monkeypatch.setenv("CONDORTOP_OPENSEARCH_CA_FILE", str(tmp_path / "ca.pem"))
    assert "certificate is not trusted" in ask(url.replace("127.0.0.1", "localhost"))[1]
    assert not server.authorizations
    assert ask(url)[0] == 0


def test_a_client_certificate_is_sent_and_its_faults_are_named(server, ask, tmp_path):
    ca, url = certificate(tmp_path / "ca.pem"), server.url.replace("+http", "")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=ca)
    context.load_cert_chain(certificate(tmp_path / "server.pem", ca))
    context.verify_mode, context.verify_flags = ssl.CERT_REQUIRED, ssl.VERIFY_DEFAULT
    server.socket = context.wrap_socket(server.socket, server_side=True)

    def with_certificate(path, url=url):
        return ask(url, config=f'ca_file = "{ca}"\nclient_cert = "{path}"')

    own = certificate(tmp_path / "own.pem", ca)
    assert with_certificate(own)[0] == 0
    assert "if it wants a client certificate" in ask(url, config=f'ca_file = "{ca}"')[1]
    assert "has a passphrase" in with_certificate(certificate(tmp_path / "locked.pem", ca, b"secret"))[1]
    assert "cannot read the client certificate" in with_certificate(tmp_path / "absent.pem")[1]
    assert "in PEM form" in with_certificate(__file__)[1]
    assert "needs TLS" in with_certificate(own, server.url)[1]


def test_credentials_go_over_plain_http_only_to_this_machine(server, ask, monkeypatch):
    monkeypatch.setattr("condortop.core.sources.stores.opensearch.client._LOOPBACK", ())
    assert "not sent over plain HTTP" in ask(server.url)[1]
    assert not server.authorizations


@pytest.mark.parametrize(
    ("url", "config", "words"),
    [
        (f"opensearch://reader:{PASSWORD}@127.0.0.1:{{port}}/logs", "", "must not hold a user or password"),
        ("opensearch://127.0.0.1:{port}", "", "opensearch://HOST[:PORT]/INDEX"),
        ("opensearch://127.0.0.1:{port}/logs", f"password = {PASSWORD}", "not valid TOML"),
        ("opensearch://127.0.0.1:{port}/logs", f'pasword = "{PASSWORD}"', "unknown key 'pasword' in [opensearch]"),
        ("opensearch://127.0.0.1:{port}/logs", 'fields = { stamp = "t" }', "the keys are time, host, path"),
        ("opensearch://127.0.0.1:{port}/logs", 'ca_file = "/no/ca.pem"', "cannot read the CA file /no/ca.pem"),
    ],
)
def test_bad_settings_are_refused(server, ask, url, config, words):
    status, said = ask(url.format(port=server.server_port), config=config)
    assert (status, words in said) == (2, True), said


@pytest.mark.parametrize(
    ("receipt", "command"),
    [
        ("pipx_metadata.json", "pipx inject condortop"),
        ("uv-receipt.toml", "uv pip install --python /venv/bin/python"),
        ("pyvenv.cfg", "/venv/bin/python -m pip install"),
    ],
)
def test_without_the_client_one_sentence_says_what_to_install(server, ask, monkeypatch, tmp_path, receipt, command):
    (tmp_path / "condortop" / receipt).touch()
    monkeypatch.setattr(installer, "sys", SimpleNamespace(prefix=tmp_path / "condortop", executable="/venv/bin/python"))
    monkeypatch.setattr(installer, "find_spec", lambda name: True)
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    advice = f"condortop: reading from OpenSearch needs its client; run: {command} opensearch-py\n"
    assert ask(server.url) == (2, advice)
