"""Decodes shorten from stdin to stdout, as a process of its own, in no more bytes than its argument.

The decoder takes no limit, and a hundred bytes of silent blocks can ask it for gigabytes.
The output is the number of channels and then the samples, all as little-endian 16-bit integers.
"""

import resource
import sys
from contextlib import suppress

import desphere_native

UNDECODABLE = 3

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # out of memory, the decoder aborts
    with suppress(ValueError):  # a lower limit already holds, or this is macOS, which takes none
        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
    try:
        channels, _, samples = desphere_native.shorten_to_pcm(sys.stdin.buffer.read())
    except ValueError:
        sys.exit(UNDECODABLE)
    sys.stdout.buffer.writelines([channels.to_bytes(2, "little"), samples])
