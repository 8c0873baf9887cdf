support_deps = [gst_audio_dep, dependency('gstreamer-app-1.0', version: gst_version), math_dep]
support_dep = declare_dependency(
  link_with: static_library('test-support', 'model-files.c', 'signals.c', 'sources.c',
                            dependencies: support_deps),
  include_directories: '.', dependencies: support_deps)

# What the sanitizers need to know about GLib. Every build lists both, for clang-tidy.
sanitizer_dep = declare_dependency()
foreach sanitizer, source : {'address': 'leak-sanitizer.c', 'thread': 'thread-sanitizer.c'}
  glue = static_library(sanitizer + '-glue', source, dependencies: glib_dep,
                        build_by_default: false)
  if get_option('b_sanitize').contains(sanitizer)
    sanitizer_dep = declare_dependency(link_whole: glue, link_args: ['-rdynamic', '-ldl'])
  endif
endforeach

if has_ladspa
  gmodule_dep = dependency('gmodule-no-export-2.0')
  ladspa_host_dep = declare_dependency(
    link_with: static_library('ladspa-host', 'ladspa-host.c', dependencies: gmodule_dep),
    include_directories: '.', dependencies: gmodule_dep)
endif
