foreach name : ['kernels', 'paper', 'residual']
  test('postfilter-' + name,
       executable('test-postfilter-' + name, name + '.c', dependencies: dsp_internal_dep),
       suite: name == 'kernels' ? 'dsp' : 'algorithms', protocol: 'tap', timeout: 300)
endforeach
