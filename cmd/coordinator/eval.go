package main

import "github.com/spf13/cobra"

func evalCommand(*app) *cobra.Command { return &cobra.Command{Use: "eval", Hidden: true} }
