denoise_raw = executable('denoise-raw', 'denoise-raw.c', dependencies: speechenhance_dep)

conference_deps = [dependency('gio-2.0'), dependency('gstreamer-app-1.0'),
                   dependency('gstreamer-rtp-1.0')]
conference_dep = declare_dependency(
  link_with: static_library('conference', 'rtp-mixer/conference.c', c_args: '-D_DEFAULT_SOURCE',
                            dependencies: conference_deps),
  include_directories: 'rtp-mixer', dependencies: conference_deps)
rtp_mixer = executable('speechenhance-rtp-mixer', 'rtp-mixer/main.c', dependencies: conference_dep)

gtk_dep = dependency('gtk4', version: '>= 4.6', required: get_option('gtk'))
if gtk_dep.found()
  demo = executable('speechenhance-demo', 'gtk/main.c', 'gtk/spectrogram.c',
    import('gnome').compile_resources('resources', 'gtk/resources.xml', source_dir: 'gtk'),
    c_args: '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_6', dependencies: [gtk_dep, gst_audio_dep])
endif
