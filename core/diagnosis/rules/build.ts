import type { DiagnosisRule } from '../rule.ts';

export const BUILD_RULES: DiagnosisRule[] = [
  {
    kind: 'build-failure',
    summary: 'A part of the Vulkan toolchain is missing.',
    advice: [
      "Install glslc, Vulkan's headers and loader, and SPIRV-Headers: `vklab doctor` says how.",
    ],
    patterns: [
      /Could NOT find (Vulkan|SPIRV)/,
      /configuration file provided by "(Vulkan|SPIRV)/,
      /GLSLC_EXECUTABLE-NOTFOUND/,
      /glslc(\.exe)?'?:? (command not found|not found|is not recognized)/,
      /error.{0,40}(vulkan|spirv)\.h(pp)?'?:? (No such file|file not found)/,
    ],
    // The CMake project goes on without a package that is optional.
    except: /^\s*-- /,
  },
  {
    kind: 'build-failure',
    summary: 'The build ran out of memory, disk space or processes.',
    advice: ['Free some disk space, or build with fewer jobs: each starts up to 16 compilers.'],
    patterns: [
      /Killed signal terminated program/,
      /virtual memory exhausted/,
      /cc1(plus)?: out of memory/,
      /error C10(60|76|02)/,
      /(error|ld|ninja)\b.{0,200}: No space left on device/,
      /Error executing command for .{0,120}(fork|pipe)/,
    ],
  },
  {
    kind: 'build-failure',
    summary: "glslc's optimiser rejected a shader that it had compiled.",
    advice: ['Use glslc and SPIRV-Tools of one current release: `vklab setup` installs them.'],
    patterns: [/shaderc: internal error/],
    context: 1,
  },
  {
    kind: 'build-failure',
    summary: 'A shader does not compile.',
    advice: [
      'Mend the first error: the same source is compiled many times with other definitions.',
      'If the error names an extension, glslc is too old for this source.',
    ],
    patterns: [/\.comp(:\d+)?: ?error ?:/, /\.glsl(:\d+)?: ?error ?:/, /glslc(\.exe)? ?: error/],
  },
  {
    kind: 'build-failure',
    summary: 'A shader could not be compiled.',
    advice: ['Run the glslc command that follows the message, to see its error.'],
    patterns: [
      /cannot compile [a-z\d]+_\w+( \(exit code|$)/,
      /shaders failed to compile/,
      /Error executing command for /,
      /vulkan-shaders-gen(\.exe)?'?:? .{0,20}(not found|not recognized|Exec format|cannot execute)/,
    ],
  },
  {
    kind: 'build-failure',
    summary: "Vulkan's headers are older than this source needs.",
    advice: ['Install newer headers, and pass them with -DVulkan_INCLUDE_DIR.'],
    patterns: [
      /error: .{0,160}(member of|in namespace|a type in) ['‘]vk(::\w+)?['’]/,
      /error: .{0,40}['‘](Vk[A-Z]|VK_STRUCTURE_TYPE_)\w+['’] (was not declared|does not name)/,
    ],
    context: 2,
  },
  {
    kind: 'build-failure',
    summary: 'The source does not compile.',
    advice: ['Mend the first error: later ones often follow from it.'],
    patterns: [
      /\.\w{1,4}:\d+:\d+: (fatal )?error: /,
      /\.\w{1,4}\(\d+(,\d+)?\) ?: (fatal )?error( [A-Z]{1,3}\d+)? ?:/,
      /error C\d{4}:/,
      /internal compiler error/,
      /\b(cc|cc1|cc1plus|gcc|[cg]\+\+|clang|clang\+\+)(-\d+|\.exe)?: (fatal )?error: (?!linker)/,
    ],
    context: 2,
  },
  {
    kind: 'build-failure',
    summary: 'The program does not link.',
    advice: [
      'A missing NAME_data or NAME_len is a shader that was not built: look for its error above.',
      'After a change of glslc or of options, build in an empty folder.',
    ],
    patterns: [
      /undefined reference to /,
      /multiple definition of /,
      /Undefined symbols for architecture/,
      /\b(ld|lld|lld-link|mold|collect2)(\.exe)?: error: /,
      /\bld(\.exe)?: cannot find /,
      /error LNK\d{4}/,
      /linker command failed/,
    ],
  },
  {
    kind: 'build-failure',
    summary: 'CMake could not configure the project.',
    advice: ['Mend the first error, then configure in an empty folder: CMake keeps old answers.'],
    patterns: [/CMake Error\b/, /Configuring incomplete, errors occurred/],
    context: 4,
  },
  {
    kind: 'build-failure',
    summary: 'A step of the build failed.',
    advice: ['Build again with one job, so that the error stands last.'],
    patterns: [
      /^FAILED: /,
      /ninja: (build stopped|error|fatal)/,
      /make(\.exe)?(\[\d+\])?: \*\*\* /,
      /error MSB\d{4}/,
      /\*\* BUILD FAILED \*\*/,
      /Failed (building|to build) (installable )?wheel/,
    ],
    // `make test` and `make run` report a failing program in the same words.
    except: /\b(test|check|run)\] |interrupted by user|Interrupt$|Waiting for unfinished/,
  },
];
