#pragma once

// In an elevated process the Vulkan loader ignores the variables that choose drivers and find
// layers. This lowers the process, and so all that it starts, to an ordinary user's integrity
// level. False, with the cause on stderr, if it stays elevated.
bool dropElevation();
