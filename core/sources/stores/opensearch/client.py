"""Requests to a cluster through the official client. An answer is whole, or else an error that names its cause."""

from __future__ import annotations

import base64
import os
import ssl
from collections.abc import Callable
from typing import Any

import opensearchpy

from condortop.core.sources.stores.opensearch.dispatcher import Json
from condortop.core.sources.stores.opensearch.settings import Endpoint, OpenSearchSettings
from condortop.remote.errors import SourceError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SEARCHES_A_REQUEST = 200
_KEPT = ("error", "status", "timed_out", "_shards", "_clusters", "aggregations", "hits.hits.sort", "hits.hits._source")
_CREDENTIALS = "set CONDORTOP_OPENSEARCH_USER and CONDORTOP_OPENSEARCH_PASSWORD, or [opensearch] in config.toml"
_CLIENT_CERT = "if it wants a client certificate, check client_cert under [opensearch] in config.toml"


class Client:
    def __init__(self, address: Endpoint, settings: OpenSearchSettings) -> None:
        self._address, self._timeout = address, settings.timeout
        authorization = _authorization(settings)
        if authorization and not address.tls and address.host not in _LOOPBACK:
            raise SourceError("credentials are not sent over plain HTTP; use opensearch://, or leave them unset")
        if settings.client_cert and not address.tls:
            raise SourceError("a client certificate needs TLS; use opensearch://, or leave client_cert unset")
        self._has_credentials = bool(authorization or settings.client_cert)
        self._secrets = list(filter(None, (authorization.partition(" ")[2], settings.password)))
        self._client = opensearchpy.OpenSearch(
            [{"host": address.host, "port": address.port, "url_prefix": address.prefix}],
            use_ssl=address.tls,
            ssl_context=_tls(settings) if address.tls else None,
            headers={"authorization": authorization} if authorization else None,
            http_compress=True,
            max_retries=0,
            timeout=settings.timeout,
        )

    def field_types(self, names: list[str]) -> Json:
        """For each field that the index has, its types and what each can do."""
        reply = self._request(lambda: self._client.field_caps(index=self._address.index, fields=",".join(names)))
        if "fields" not in reply:
            raise SourceError("what answers there is not OpenSearch; check the port")
        if not reply.get("indices", True):
            raise SourceError(f"no index matches {self._address.index}; check the name after the last /")
        return dict(reply["fields"])

    def allows_expensive_queries(self, keyword_field: str) -> bool:
        """Only trying tells a reader whether `search.allow_expensive_queries` is on."""
        (answer,) = self._search([{"size": 0, "query": {"prefix": {keyword_field: "no such path"}}}])
        return "search.allow_expensive_queries" not in str(answer)

    def search(self, bodies: list[Json]) -> list[Json]:
        """Many searches share a request."""
        answers = []
        for first in range(0, len(bodies), _SEARCHES_A_REQUEST):
            answers += self._search(bodies[first : first + _SEARCHES_A_REQUEST])
        for answer in answers:
            self._require_whole(answer)
        return answers

    def _search(self, bodies: list[Json]) -> list[Json]:
        lines: list[Json] = []
        for body in bodies:
            lines += [{}, {**body, "timeout": f"{self._timeout * 1000:.0f}ms", "track_total_hits": False}]
        kept = ",".join(f"responses.{part}" for part in _KEPT)
        reply = self._request(lambda: self._client.msearch(index=self._address.index, body=lines, filter_path=kept))
        answers: list[Json] = reply.get("responses", [])
        if len(answers) != len(bodies):
            raise SourceError(f"the cluster answered {len(answers)} of {len(bodies)} searches", retry=True)
        return answers

    def _require_whole(self, answer: Json) -> None:
        if "error" in answer:
            raise self._refusal(answer.get("status", 500), answer)
        if answer.get("timed_out"):
            raise self._timed_out()
        shards = answer["_shards"]
        if failed := shards["total"] - shards["successful"]:
            reasons = [failure.get("reason", {}).get("reason") for failure in shards.get("failures", ())]
            why = f" ({self._harmless(reasons[0])})" if reasons and reasons[0] else ""
            message = f"{failed} of {shards['total']} shards failed{why}, so the answer would be partial"
            raise SourceError(f"{message}; check the cluster's health", retry=True)
        if answer.get("_clusters", {}).get("skipped"):
            raise SourceError("a remote cluster was skipped, so the answer would be partial", retry=True)

    def _request(self, send: Callable[[], object]) -> Json:
        try:
            reply = send()
        except opensearchpy.ConnectionTimeout:
            raise self._timed_out() from None
        except opensearchpy.SSLError as error:
            raise _tls_failure(error.info) from None
        except opensearchpy.ConnectionError as error:
            raise self._unreachable(error.info) from None
        except opensearchpy.TransportError as error:
            raise self._refusal(int(error.status_code), error.info) from None
        except opensearchpy.SerializationError:
            reply = None
        if not isinstance(reply, dict):
            raise SourceError("what answers there is not OpenSearch; check the port")
        return reply

    def _timed_out(self) -> SourceError:
        advice = "narrow the question with --since, or raise timeout under [opensearch] in config.toml"
        return SourceError(f"the search timed out after {self._timeout:g} s; {advice}", retry=True)

    def _unreachable(self, error: object) -> SourceError:
        cause = getattr(error, "__cause__", None)
        if isinstance(cause, OSError):
            place = f"{self._address.host} on port {self._address.port}"
            return SourceError(f"cannot connect to {place}: {cause.strerror or cause}", retry=True)
        hint = _CLIENT_CERT if self._address.tls else "if it speaks TLS, write opensearch://"
        return SourceError(f"the connection closed before the cluster answered; {hint}", retry=True)

    def _refusal(self, status: int, reply: object) -> SourceError:
        index = self._address.index
        if status == 401:
            if self._has_credentials:
                return SourceError("the cluster refused the credentials (HTTP 401); check them")
            return SourceError(f"the cluster refused a request without credentials (HTTP 401); {_CREDENTIALS}")
        error = reply.get("error") if isinstance(reply, dict) else None
        reason = ""
        if isinstance(error, dict):
            cause = (error.get("root_cause") or [error])[0]
            if cause.get("type") == "index_not_found_exception":
                return SourceError(f"there is no index {index}; check the name after the last /")
            reason = f": {self._harmless(cause.get('reason') or cause.get('type'))}"
        if status == 403:
            needed = "`read` on the index, and the cluster permission `cluster_composite_ops_ro`"
            return SourceError(f"the cluster refused access to {index} (HTTP 403){reason}; the account needs {needed}")
        return SourceError(
            f"the cluster refused a search (HTTP {status}){reason}", retry=status in (429, 502, 503, 504)
        )

    def _harmless(self, said: object) -> str:
        """A server may repeat what it was sent."""
        text = str(said)
        for secret in self._secrets:
            text = text.replace(secret, "...")
        return text[:300]


def _authorization(settings: OpenSearchSettings) -> str:
    for what, scheme, secret in ("token", "Bearer", settings.token), ("API key", "ApiKey", settings.api_key):
        if not (secret.isascii() and secret.isprintable()):
            raise SourceError(f"the {what} holds a line break or another character that cannot be sent")
        if secret:
            return f"{scheme} {secret}"
    if settings.user or settings.password:
        return "Basic " + base64.b64encode(f"{settings.user}:{settings.password}".encode()).decode()
    return ""


def _tls(settings: OpenSearchSettings) -> ssl.SSLContext:
    ca_file = settings.ca_file
    try:
        context = ssl.create_default_context(cafile=os.path.expanduser(ca_file) or None)
    except ssl.SSLError:
        raise SourceError(f"the CA file {ca_file} holds no certificate in PEM form") from None
    except OSError as error:
        raise SourceError(f"cannot read the CA file {ca_file}: {error.strerror}") from None
    # Python 3.13 began to set this, which refuses a site's CA from a plain `openssl req -x509`. curl accepts one.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.client_cert:
        _load_client_cert(context, settings.client_cert, settings.client_key)
    elif settings.client_key:
        raise SourceError("client_key is set without client_cert; set both")
    return context


def _load_client_cert(context: ssl.SSLContext, cert: str, key: str) -> None:
    files = " and ".join(filter(None, (cert, key)))

    def passphrase() -> str:
        """Without this OpenSSL would ask on the terminal, from a thread."""
        raise SourceError(f"the key in {key or cert} has a passphrase; give a copy without one")

    try:
        context.load_cert_chain(os.path.expanduser(cert), os.path.expanduser(key) or None, passphrase)
    except ssl.SSLError:
        raise SourceError(f"{files} must hold a client certificate and its key, in PEM form") from None
    except OSError as error:
        raise SourceError(f"cannot read the client certificate in {files}: {error.strerror}") from None


def _tls_failure(error: Any) -> SourceError:
    cause = error.args[0]
    if isinstance(cause, ssl.SSLCertVerificationError):
        advice = "name its CA in CONDORTOP_OPENSEARCH_CA_FILE, and its host as the certificate does"
        return SourceError(f"its certificate is not trusted ({cause.verify_message.rstrip('.')}); {advice}")
    reason = getattr(cause, "reason", None) or cause
    if "ALERT" in str(reason):  # so it does speak TLS
        return SourceError(f"the cluster refused the TLS connection ({reason}); {_CLIENT_CERT}")
    if isinstance(cause, ssl.SSLEOFError):
        return SourceError(f"the connection closed before the cluster answered; {_CLIENT_CERT}", retry=True)
    return SourceError(f"TLS failed ({reason}); for a cluster without TLS, write opensearch+http://")
