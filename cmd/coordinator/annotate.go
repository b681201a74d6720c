package main

import "github.com/spf13/cobra"

func annotateCommand(*app) *cobra.Command { return &cobra.Command{Use: "annotate", Hidden: true} }
