#!/usr/bin/env python
from civi.cli import main

if __name__ == "__main__":
    main()
