"""The thread study: do simulated discussions look like real ones?"""
