// What Node cannot do with a Windows console.
//   console press PID EVENT   sends Ctrl-C (0) or Ctrl-Break (1) to the console of a process
//   console describe          prints, as JSON, what kind of console this program was given

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static BOOL WINAPI ignore(DWORD event) { return TRUE; }

int main(int count, char **words) {
  if (count == 4 && strcmp(words[1], "press") == 0) {
    FreeConsole();
    // The event reaches every process of the console, so also this one.
    if (AttachConsole(atoi(words[2])) && SetConsoleCtrlHandler(ignore, TRUE) && GenerateConsoleCtrlEvent(atoi(words[3]), 0)) return 0;
    return GetLastError();
  }
  if (count == 2 && strcmp(words[1], "describe") == 0) {
    DWORD processes[8];
    printf("{\"window\":%s,\"processes\":%lu}\n", GetConsoleWindow() ? "true" : "false", GetConsoleProcessList(processes, 8));
    return 0;
  }
  return 2;
}
