import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from uuid import uuid4

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.site import page

PEM = serialization.Encoding.PEM
KEY = rsa.generate_private_key(65537, 2048)
HOST = "127.0.0.2"


def certificate(name, issuer, *, address=None, dns_name=None, days_left=1):
    """With neither an address nor a DNS name, it is an authority's."""
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string(f"CN={issuer}"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=KEY.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=9),
        not_valid_after=now + timedelta(days=days_left),
    )
    if address or dns_name:
        owner = x509.IPAddress(ip_address(address)) if address else x509.DNSName(dns_name)
        builder = builder.add_extension(x509.SubjectAlternativeName([owner]), critical=False)
    else:
        builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    return builder.sign(KEY, hashes.SHA256()).public_bytes(PEM)


def context(folder, chain, ciphers=None):
    path = folder / f"{uuid4().hex}.pem"
    path.write_bytes(KEY.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()) + chain)
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(path)
    if ciphers:
        server.maximum_version = ssl.TLSVersion.TLSv1_2
        server.set_ciphers(ciphers)
    return server


def test_only_what_a_browser_refuses_too_is_broken(serve, spidey_process, tmp_path):
    (tmp_path / "root.pem").write_bytes(certificate("root", "root"))
    middle = certificate("middle", "root")
    good = certificate("site", "middle", address=HOST)
    expired = certificate("site", "middle", address=HOST, days_left=-1)
    misnamed = certificate("site", "middle", address="127.0.0.9")
    self_signed = certificate("site", "site", address=HOST)
    # Debian's Python offers it, and python.org's does not.
    has_old_cipher = any(each["name"] == "AES128-SHA" for each in ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).get_ciphers())
    cases = {
        "whole": (None, good + middle),
        "no intermediate": ("unverified", good),
        "an old cipher": (None if has_old_cipher else "unverified", good + middle, "AES128-SHA"),
        "expired": ("broken", expired + middle),
        "expired, no intermediate": ("broken", expired),
        "wrong host": ("broken", misnamed + middle),
        "wrong host, no intermediate": ("broken", misnamed),
        "self-signed": ("broken", self_signed),
        "self-signed, an old cipher": ("broken", self_signed, "AES128-SHA"),
    }
    hosts = {name: serve({"/": "ok"}, host=HOST, tls=context(tmp_path, *rest)) for name, (_, *rest) in cases.items()}
    site = serve({"/": page(*(host.url() for host in hosts.values()))})
    run = spidey_process.check(site.url(), "--retries-on-error", 0, env={"SSL_CERT_FILE": str(tmp_path / "root.pem")})
    verdicts = {each["url"]: each["verdict"] for each in run.findings}
    assert {name: verdicts.get(host.url()) for name, host in hosts.items()} == {
        name: verdict for name, (verdict, *_) in cases.items()
    }
    assert [name for name, host in hosts.items() if host.hits] == [name for name in cases if cases[name][0] is None]


def test_without_its_intermediate_a_certificate_must_still_name_the_host(serve, spidey, names, tmp_path):
    other = serve(host=HOST, tls=context(tmp_path, certificate("site", "middle", dns_name="*.site.test")))
    names.update(dict.fromkeys(("a_b.site.test", "other.test"), HOST))
    site = serve({"/": page(*(f"https://{name}:{other.port}/" for name in names))})
    run = spidey.check(site.url(), "--retries-on-error", 0)
    assert [(each["verdict"], each["error"]) for each in run.findings] == [("unverified", "tls"), ("broken", "tls")]


def test_a_server_without_secure_renegotiation_is_unverified(serve, spidey):
    # OpenSSL can't play this server: a TLS 1.2 ServerHello with no extension.
    hello = bytes.fromhex("160303002a 02000026 0303") + bytes(32) + bytes.fromhex("00 c02f 00")

    def answer_twice():
        for _ in range(2):
            with listener.accept()[0] as client:
                client.recv(65536)
                client.sendall(hello)

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=answer_twice, daemon=True).start()
        site = serve({"/": page(f"https://{HOST}:{listener.getsockname()[1]}/")})
        run = spidey.check(site.url(), "--retries-on-error", 0)
    assert [(each["verdict"], each["error"]) for each in run.findings] == [("unverified", "tls")]
