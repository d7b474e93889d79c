// The harness is preloaded into a build's own test-backend-ops or llama-perplexity, and takes the
// place of its `main`. It executes the script that `--harness FILE` names, and reports. vklab
// decides all else.

#include "harness/commands/commands.h"
#include "harness/program/program.h"
#include "harness/report.h"

#include <cstdlib>
#include <map>

#include <dlfcn.h>

namespace {

void execute(const Script& script) {
    const std::map<std::string, void (*)(const Script&)> commands = {
        {"trace", traceCases}, {"run", runCases},           {"compile", compilePipelines},
        {"graphs", runGraphs}, {"time", timeCases},         {"nodes", listNodes},
        {"names", listNames},  {"model", stepThroughModel},
    };
    const auto command = commands.find(script.command);
    if (command == commands.end()) throw std::runtime_error("no command is " + script.command);
    checkGgml();
    command->second(script);
}

// The preload also reaches a shell that starts the program, and whatever the program starts.
bool isMeant(const std::vector<std::string_view>& arguments) {
    if (arguments.size() <= 3 || arguments.end()[-2] != "--harness") return false;
    return arguments[1] == "test" || arguments[1] == "perf" || arguments[1] == "-m";
}

int harnessMain(int count, char** arguments, char** environment) {
    if (!isMeant({arguments, arguments + count}))
        return program().main(count, arguments, environment);
    program().arguments.assign(arguments, arguments + count - 2);
    try {
        execute(readScript(arguments[count - 1]));
    } catch (const std::exception& error) {
        Report("problem").text("message", error.what());
        return EXIT_FAILURE;
    }
    const Report report("end");
    return EXIT_SUCCESS;
}

MainFunction inPlaceOf(MainFunction own) {
    program().main = own;
    return harnessMain;
}

template <typename Function> Function* systemsOwn(Function& /*hook*/, const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the C library calls `main` from here.
#ifdef __ANDROID__
extern "C" void __libc_init(void* arguments, void* onExit, MainFunction main, void* structors) {
    systemsOwn(__libc_init, "__libc_init")(arguments, onExit, inPlaceOf(main), structors);
}
#else
extern "C" int __libc_start_main(MainFunction main, int count, char** arguments, void* init,
                                 void* fini, void* loaderFini, void* stackEnd) {
    return systemsOwn(__libc_start_main, "__libc_start_main")(inPlaceOf(main), count, arguments,
                                                              init, fini, loaderFini, stackEnd);
}
#endif
// NOLINTEND(bugprone-reserved-identifier)
