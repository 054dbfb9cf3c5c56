"""A load balancer that ends TLS, and sends each request to the next node."""

import http.client
import itertools
import ssl
from contextlib import closing, contextmanager

from support.nodes import stand_in
from support.servers.credentials import Authority


@contextmanager
def tls_proxy(folder, ports):
    """Its URL."""
    turns = itertools.cycle(ports)

    def forward(request, body):
        with closing(http.client.HTTPConnection("127.0.0.1", next(turns), timeout=30)) as node:
            node.request(request.command, request.path, body, {**request.headers, "X-Forwarded-Proto": "https"})
            reply = node.getresponse()
            return reply.status, reply.headers, reply.read()

    Authority(folder, "authority").issue("proxy")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(folder / "proxy.pem", folder / "proxy.key")
    with stand_in(forward, tls) as url:
        yield url
