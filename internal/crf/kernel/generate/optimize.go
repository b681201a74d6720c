package main

func optimizerKernels() []func() { return nil }
