test('model-files',
     executable('test-model-files', 'files.c',
                dependencies: [dsp_internal_dep, get_variable('support_dep', disabler()),
                               get_variable('sanitizer_dep', [])]),
     env: {'G_TEST_SRCDIR': meson.current_source_dir()}, suite: 'models', protocol: 'tap')
