name: Report a run to Upheld
description: Tells Upheld which branch or pull request an agent's run made, and what it cost. Never fails the job.

inputs:
  url:
    description: The address of your Upheld.
    required: true
  api-key:
    description: An ingest key, best one bound to the agent.
    required: true
  agent:
    description: The agent's name.
    required: true
  version:
    description: The agent's version, to compare versions by.
  pull-request:
    description: The pull request that holds the run's work, as a number, a URL or owner/name#12.
  branch:
    description: The branch that the run pushed. Used when no pull request is given.
  repository:
    description: The repository of that branch or number, as owner/name.
    default: ${{ github.repository }}
  execution-file:
    description: Claude Code's result file, which gives the cost, the duration and whether the run crashed.
  cost-usd:
    description: What the run cost, in place of the figure in the result file.
  run-id:
    description: The run's id. By default it is made of the workflow run, its attempt, the job and the agent.

outputs:
  run-id:
    description: The run's id in Upheld.
    value: ${{ steps.report.outputs.run-id }}

runs:
  using: composite
  steps:
    - id: report
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/report.py" || echo "::warning::The run was not reported to Upheld."
      env:
        UPHELD_URL: ${{ inputs.url }}
        UPHELD_API_KEY: ${{ inputs.api-key }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_REPOSITORY: ${{ inputs.repository }}
        INPUT_EXECUTION_FILE: ${{ inputs.execution-file }}
        INPUT_COST_USD: ${{ inputs.cost-usd }}
        INPUT_RUN_ID: ${{ inputs.run-id }}
        JOB_INDEX: ${{ strategy.job-index }}
