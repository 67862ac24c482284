#!/bin/sh
# Writes the generic MIR of FILE.ll to FILE.mir.
exec llc-22 -mtriple=amdgcn -mcpu=gfx900 -O0 -global-isel -stop-after=irtranslator "$1" -o "${1%.ll}.mir"
