# The best settings we know that need no download. They are the defaults in ../tree.py.
{}
