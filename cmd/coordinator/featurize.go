package main

import "github.com/spf13/cobra"

func featurizeCommand(*app) *cobra.Command { return &cobra.Command{Use: "featurize", Hidden: true} }
