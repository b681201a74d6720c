package main

import "github.com/spf13/cobra"

func trainCommand(*app) *cobra.Command { return &cobra.Command{Use: "train", Hidden: true} }
