"""The people study: what will this person answer?"""
