package main

import "github.com/spf13/cobra"

func gcCommand(*app) *cobra.Command { return &cobra.Command{Use: "gc", Hidden: true} }
