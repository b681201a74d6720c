package main

import "github.com/spf13/cobra"

func extractCommand(*app) *cobra.Command { return &cobra.Command{Use: "extract", Hidden: true} }
