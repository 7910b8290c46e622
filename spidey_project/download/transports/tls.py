"""A second opinion on a failed handshake, since browsers accept more than OpenSSL does."""

import ssl
from datetime import UTC, datetime
from functools import cache

from spidey_project.base.net.urls import ip_address

# OpenSSL's verdicts that a browser shares: a bad signature, not yet valid, expired, self-signed,
# an unknown root, revoked, and for another address.
_CERTAIN = frozenset({7, 9, 10, 18, 19, 23, 64})
_WRONG_HOST = 62
# Python names it from 3.12 on.
_OP_LEGACY_SERVER_CONNECT = 0x4


class CertificateShown(ssl.SSLCertVerificationError):
    """Ends a handshake that was made only to see the server's certificate."""

    certificate = b""


class _Onlooker(ssl.SSLObject):
    def do_handshake(self) -> None:
        super().do_handshake()
        shown = CertificateShown()
        shown.certificate = self.getpeercert(binary_form=True) or b""
        raise shown


@cache
def onlooker_context() -> ssl.SSLContext:
    """Give a context that offers what browsers do. It trusts anyone, so it raises before a request can be sent."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.set_ciphers("ECDHE+AES:ECDHE+CHACHA20:kRSA+AES:@SECLEVEL=1")
    context.sslobject_class = _Onlooker
    return context


def browsers_refuse(error: BaseException, host: str) -> bool:
    """Whether a handshake's error needs no second opinion."""
    code = getattr(error, "verify_code", None)
    # OpenSSL alone lets no wildcard stand for a name with an underscore.
    return code in _CERTAIN or (code == _WRONG_HOST and "_" not in host)


def browsers_may_accept(error: BaseException) -> bool:
    """Whether a handshake's error stays in doubt when no second opinion can be had."""
    is_legacy = getattr(error, "reason", None) == "UNSAFE_LEGACY_RENEGOTIATION_DISABLED"
    return is_legacy or isinstance(error, ssl.SSLCertVerificationError)


def flaw_of(der: bytes, host: str) -> str | None:
    """Say why a browser would refuse this certificate whatever its chain, if it would."""
    from cryptography import x509
    from service_identity import CertificateError, VerificationError
    from service_identity.cryptography import verify_certificate_hostname, verify_certificate_ip_address

    try:
        certificate = x509.load_der_x509_certificate(der)
        if not certificate.not_valid_before_utc <= datetime.now(UTC) <= certificate.not_valid_after_utc:
            return "it has expired, or is not valid yet"
        if certificate.issuer == certificate.subject:
            return "it is self-signed"
        verify = verify_certificate_ip_address if ip_address(host) else verify_certificate_hostname
        verify(certificate, host.rstrip("."))
    except VerificationError:
        return f"it is not valid for {host}"
    except (CertificateError, ValueError, x509.InvalidVersion, x509.DuplicateExtension):
        # These libraries are stricter than browsers too.
        return None
    return None
