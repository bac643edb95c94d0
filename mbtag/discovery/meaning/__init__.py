"""What `thesaurus`, `senses` and `classes` share: words as vectors, and a choice by context.

`vectors` learns from the text, `families` groups the forms of a word, and `contexts` is what the
models keep and apply.
"""
