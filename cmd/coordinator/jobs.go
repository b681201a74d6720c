package main

import "github.com/spf13/cobra"

func jobsCommand(*app) *cobra.Command { return &cobra.Command{Use: "jobs", Hidden: true} }
