package main

import "github.com/spf13/cobra"

func learnCommand(*app) *cobra.Command { return &cobra.Command{Use: "learn", Hidden: true} }
