"""Packets: cases as folders of files. Reading, writing, storing and releasing them."""
