import socket
import ssl

import pytest
import trustme

from spa_crawler.fetchers import guard


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """The only DNS that these tests have: names to lists of addresses."""
    answers = {}

    async def look_up(host):
        if host not in answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return answers[host]

    monkeypatch.setattr(guard, "look_up", look_up)
    return answers


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def tls(authority):
    """A server's context for 127.0.0.1, which clients reject unless the test also uses `trusted`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
