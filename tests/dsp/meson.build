subdir('core')
subdir('skf')
subdir('kwon')
subdir('postfilter')
