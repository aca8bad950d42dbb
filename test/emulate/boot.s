# A boot sector that copies a ready memory image from the disk and enters Linux
# at its PVH entry point. An ordinary loader, and the kernel unpacking itself,
# would take most of a minute under Bochs.
#
# Given on the command line: ADDRESS and SECTORS of the image, the kernel's
# ENTRY, and the address of its START_INFO.

        .intel_syntax noprefix
        .equ DATA, 0x1f0                # The ports of the first ATA disk.
        .equ COUNT, 0x1f2
        .equ COMMAND, 0x1f7
        .equ READ_SECTORS, 0x20
        .equ BUSY, 0x80

        .code16
        cli
        cld
        in al, 0x92                     # Turn on address line 20.
        or al, 2
        out 0x92, al
        lgdt cs:[descriptors]
        mov eax, 1                      # Protected mode.
        mov cr0, eax
        ljmp 8, offset protected

        .code32
protected:
        mov ax, 16
        mov ds, ax
        mov es, ax
        mov ss, ax
        mov edi, ADDRESS
        mov ebx, 1
next_run:
        mov dx, COUNT
        mov al, 0                       # Which means 256: each command is slow.
        out dx, al
        lea eax, [ebx + 0xe0000000]     # The sector, and that it is an LBA.
        .rept 4
        inc dx
        out dx, al
        shr eax, 8
        .endr
        mov dx, COMMAND
        mov al, READ_SECTORS
        out dx, al
next_sector:
        mov dx, COMMAND
        in al, dx
        test al, BUSY
        jnz next_sector
        mov dx, DATA
        mov ecx, 512 / 4
        rep insd
        inc ebx
        cmp bl, 1
        jne next_sector
        cmp ebx, SECTORS
        jbe next_run

        mov ebx, START_INFO
        mov eax, ENTRY
        jmp eax

segments:
        .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff # None, code and data.
descriptors:
        .word descriptors - segments - 1
        .long segments

        .org 510
        .word 0xaa55
