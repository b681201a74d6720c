package main

import "github.com/spf13/cobra"

func modelsCommand(*app) *cobra.Command { return &cobra.Command{Use: "models", Hidden: true} }
