# A workflow that runs Claude Code on request and reports the run. Copy it to .github/workflows/,
# and point the last step at your copy of Upheld: OWNER/upheld/action@COMMIT.
name: Claude
on:
  issue_comment:
    types: [created]

jobs:
  claude:
    if: contains(github.event.comment.body, '@claude')
    runs-on: ubuntu-latest
    permissions:
      contents: write
      id-token: write
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - id: claude
        uses: anthropics/claude-code-action@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
      - if: always()
        uses: ./action
        with:
          url: ${{ vars.UPHELD_URL }}
          api-key: ${{ secrets.UPHELD_API_KEY }}
          agent: claude-code
          branch: ${{ steps.claude.outputs.branch_name }}
          execution-file: ${{ steps.claude.outputs.execution_file }}
