#include "probe/windows/integrity.h"

#include <cstdio>

#include <windows.h>

namespace {

// The same test as the loader's.
bool isElevated(HANDLE token) {
    alignas(TOKEN_MANDATORY_LABEL)
        BYTE buffer[sizeof(TOKEN_MANDATORY_LABEL) + SECURITY_MAX_SID_SIZE];
    DWORD size = 0;
    if (!GetTokenInformation(token, TokenIntegrityLevel, buffer, sizeof buffer, &size))
        return false;
    const PSID level = reinterpret_cast<const TOKEN_MANDATORY_LABEL*>(buffer)->Label.Sid;
    return *GetSidSubAuthority(level, 0) >= SECURITY_MANDATORY_HIGH_RID;
}

bool lowerToMedium() {
    SID medium{
        SID_REVISION, 1, {SECURITY_MANDATORY_LABEL_AUTHORITY}, {SECURITY_MANDATORY_MEDIUM_RID}};
    TOKEN_MANDATORY_LABEL label{{&medium, SE_GROUP_INTEGRITY}};
    HANDLE token = nullptr;
    return OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_DEFAULT, &token) &&
           SetTokenInformation(token, TokenIntegrityLevel, &label, sizeof label + sizeof medium);
}

} // namespace

// The handles are left to the end of the process.
bool dropElevation() {
    HANDLE token = nullptr;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return true;
    if (!isElevated(token) || lowerToMedium()) return true;
    std::fprintf(stderr,
                 "vklab: cannot give up elevation (Windows error %lu), and Vulkan would ignore the "
                 "choice of drivers and layers. Do not run vklab as an administrator.\n",
                 GetLastError());
    return false;
}
