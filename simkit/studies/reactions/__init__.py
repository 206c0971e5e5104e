"""The reaction study: how will the public take an announcement?"""
