// Written by fill_sample.py.
