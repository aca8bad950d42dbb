// The guest's last program: it writes its input to the disk, for which the
// kernel has no driver built in, and turns the emulator off.

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <sys/io.h>

namespace {

enum Port : uint16_t {
  Data = 0x1f0,
  Count = 0x1f2,
  Address = 0x1f3,
  Command = 0x1f7,
  Shutdown = 0x8900,
};

using Sector = std::array<uint32_t, 128>;

void waitForDisk() {
  constexpr uint8_t busy = 0x80;
  while (inb(Command) & busy)
    ;
}

void writeSector(uint32_t index, const Sector &sector) {
  constexpr uint32_t logicalAddressing = 0xe0000000;
  constexpr uint8_t writeSectors = 0x30;
  outb(1, Count);
  for (int byte = 0; byte < 4; ++byte)
    outb((logicalAddressing | index) >> (8 * byte), Address + byte);
  outb(writeSectors, Command);
  waitForDisk();
  outsl(Data, sector.data(), sector.size());
  waitForDisk();
}

} // namespace

int main() {
  if (ioperm(Data, Command - Data + 1, 1) || ioperm(Shutdown, 1, 1)) {
    std::perror("ioperm");
    return 1;
  }
  Sector sector;
  for (uint32_t index = 0; std::fread(&sector, sizeof sector, 1, stdin);
       ++index)
    writeSector(index, sector);
  for (const char letter : std::string_view("Shutdown"))
    outb(letter, Shutdown);
}
