# The best that we know with no download. Its values are the defaults in ../tree.py.
{}
