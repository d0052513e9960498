"""Which internet addresses a command and its descendants bind, connect or send to."""

import ipaddress
import re

_CALLS = "bind,connect,sendto,sendmsg,sendmmsg"
_ADDRESS = re.compile(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')


def traced(strace, log):
    """The words to put before a command."""
    return [strace, "-f", "--seccomp-bpf", "-qq", "-e", f"trace={_CALLS}", "-o", log]


def addresses(log):
    found = set(map(ipaddress.ip_address, _ADDRESS.findall(log.read_text())))
    return {str(getattr(address, "ipv4_mapped", None) or address) for address in found}


def assert_loopback_only(log):
    assert "127.0.0.1" in addresses(log)
    assert {one for one in addresses(log) if not ipaddress.ip_address(one).is_loopback} == set()
