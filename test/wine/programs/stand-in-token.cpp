// Wine calls every process elevated, and ignores a change of level. Linked into the probe, this
// takes the place of those calls. It keeps the level in a variable, which a child inherits as it
// would a token.

#include <cstdlib>
#include <string>

#include <windows.h>

namespace {

// The agent passes on variables with this prefix.
const char* const LEVEL = "GGML_STAND_IN_INTEGRITY";
const char* const IS_FIXED = "GGML_STAND_IN_INTEGRITY_IS_FIXED";

DWORD currentLevel() {
    char text[16] = "";
    GetEnvironmentVariableA(LEVEL, text, sizeof text);
    return std::strtoul(text, nullptr, 10);
}

BOOL refuse(DWORD error) {
    SetLastError(error);
    return FALSE;
}

// A handle is the rights that it was opened with.
BOOL WINAPI openToken(HANDLE /*process*/, DWORD rights, PHANDLE token) {
    *token = ULongToHandle(rights);
    return TRUE;
}

BOOL WINAPI readToken(HANDLE token, TOKEN_INFORMATION_CLASS kind, void* buffer, DWORD size,
                      PDWORD used) {
    *used = sizeof(TOKEN_MANDATORY_LABEL) + sizeof(SID);
    if (!(HandleToULong(token) & TOKEN_QUERY)) return refuse(ERROR_ACCESS_DENIED);
    if (kind != TokenIntegrityLevel || size < *used) return refuse(ERROR_INVALID_PARAMETER);
    auto* label = static_cast<TOKEN_MANDATORY_LABEL*>(buffer);
    auto* level = reinterpret_cast<SID*>(label + 1);
    *level = {SID_REVISION, 1, {SECURITY_MANDATORY_LABEL_AUTHORITY}, {currentLevel()}};
    label->Label = {level, SE_GROUP_INTEGRITY};
    return TRUE;
}

BOOL WINAPI changeToken(HANDLE token, TOKEN_INFORMATION_CLASS kind, void* buffer, DWORD /*size*/) {
    if (!(HandleToULong(token) & TOKEN_ADJUST_DEFAULT) || std::getenv(IS_FIXED))
        return refuse(ERROR_ACCESS_DENIED);
    if (kind != TokenIntegrityLevel) return refuse(ERROR_INVALID_PARAMETER);
    const DWORD level =
        *GetSidSubAuthority(static_cast<TOKEN_MANDATORY_LABEL*>(buffer)->Label.Sid, 0);
    if (level > currentLevel()) return refuse(ERROR_PRIVILEGE_NOT_HELD);
    return SetEnvironmentVariableA(LEVEL, std::to_string(level).c_str());
}

} // namespace

// A program calls a DLL's functions through pointers of these names.
extern "C" {
auto* __imp_OpenProcessToken = openToken;
auto* __imp_GetTokenInformation = readToken;
auto* __imp_SetTokenInformation = changeToken;
}
