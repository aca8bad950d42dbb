"""The disk that the emulator boots: a boot sector, then an image of memory."""

import stat
import struct
import subprocess
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

SECTOR = 512
PAGE = 4096
MEBIBYTE = 2**20


def padded(data: bytes, alignment: int) -> bytes:
    return data + bytes(-len(data) % alignment)


def initramfs(files: Mapping[str, bytes], folders: list[str]) -> bytes:
    """A cpio archive of `files`, all executable, and of empty `folders`."""
    parents = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    entries = [(name, stat.S_IFDIR, b"") for name in sorted(parents.union(folders))]
    entries += [(name, stat.S_IFREG, data) for name, data in files.items()]
    entries.append(("TRAILER!!!", 0, b""))
    pieces = []
    for name, kind, data in entries:
        path = name.encode() + b"\0"
        fields = (0, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0)
        header = b"070701" + b"".join(b"%08x" % field for field in fields)
        pieces += [padded(header + path, 4), padded(data, 4)]
    return b"".join(pieces)


def decompress(vmlinuz: Path) -> bytes:
    """The ELF file inside a kernel in the x86 boot format."""
    data = vmlinuz.read_bytes()
    setup_sectors = data[0x1F1]
    offset, length = struct.unpack_from("<II", data, 0x248)
    start = (setup_sectors + 1) * SECTOR + offset
    payload = data[start : start + length - 4]  # The unpacked size follows it.
    return subprocess.check_output(["zstd", "-dc"], input=payload)


def pvh_entry(notes: bytes) -> int:
    """The 32-bit entry point that one of the kernel's ELF notes gives."""
    note = struct.pack("<I", 18) + b"Xen\0"
    return int(struct.unpack_from("<I", notes, notes.index(note) + len(note))[0])


class Memory:
    """A kernel at its physical address, and whatever is placed after it."""

    def __init__(self, elf: bytes):
        (table,) = struct.unpack_from("<Q", elf, 0x20)
        size, count = struct.unpack_from("<HH", elf, 0x36)
        segments = [
            struct.unpack_from("<I4xQ8xQQQ", elf, table + i * size)
            for i in range(count)
        ]
        self.address: int = segments[0][2]
        self.data = bytearray()
        load, note = 1, 4
        for kind, offset, address, file_size, memory_size in segments:
            contents = elf[offset : offset + file_size]
            if kind == load:
                self.data += bytes(address - self.address - len(self.data))
                self.data += contents.ljust(memory_size, b"\0")
            elif kind == note:
                self.entry = pvh_entry(contents)
        # The kernel claims the rest of its last huge page.
        self.data += bytes(-len(self.data) % (2 * MEBIBYTE))

    def place(self, data: bytes) -> int:
        """Appends `data` in pages of its own, and returns its address."""
        address = self.address + len(self.data)
        self.data += padded(data, PAGE)
        return address


def place_start_info(memory: Memory, root: bytes, command_line: str, size: int) -> int:
    """Places what the PVH boot protocol hands to the kernel: `hvm_start_info`."""
    ram = 1
    regions = [(0, 0x9F000), (MEBIBYTE, size - 2 * MEBIBYTE)]
    memory_map = memory.place(
        b"".join(struct.pack("<QQI4x", *region, ram) for region in regions)
    )
    text = memory.place(command_line.encode() + b"\0")
    modules = memory.place(struct.pack("<QQ16x", memory.place(root), len(root)))
    magic, version = 0x336EC578, 1
    fields = (magic, version, 1, modules, text, memory_map, len(regions))
    return memory.place(struct.pack("<II4xIQQ8xQI4x", *fields))


def write_disk(
    disk: Path, vmlinuz: Path, root: bytes, command_line: str, memory_size: int
) -> None:
    """Writes a disk as large as the guest's memory, so that any result fits."""
    memory = Memory(decompress(vmlinuz))
    start_info = place_start_info(memory, root, command_line, memory_size)
    symbols = {
        "ADDRESS": memory.address,
        "SECTORS": len(memory.data) // SECTOR,
        "ENTRY": memory.entry,
        "START_INFO": start_info,
    }
    definitions = [f"--defsym={name}={value}" for name, value in symbols.items()]
    boot = disk.with_name("boot.o")
    subprocess.check_call(
        ["as", *definitions, Path(__file__).with_name("boot.s"), "-o", boot]
    )
    subprocess.check_call(
        ["ld", "-Ttext=0x7c00", "-e0x7c00", "--oformat=binary", boot, "-o", disk]
    )
    with disk.open("ab") as file:
        file.write(memory.data)
        file.truncate(memory_size)
