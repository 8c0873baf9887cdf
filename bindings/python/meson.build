python_dir = meson.current_build_dir()
subdir('speechenhance')

python_env = environment()
python_env.prepend('PYTHONPATH', python_dir)
meson.add_devenv(python_env)
