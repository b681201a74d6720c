package main

import "github.com/spf13/cobra"

func tagCommand(*app) *cobra.Command { return &cobra.Command{Use: "tag", Hidden: true} }
