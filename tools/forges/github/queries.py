"""Every GraphQL document that is sent."""

REPOSITORY = """
query Repository($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { nameWithOwner url isPrivate }
}
"""

# Cursors force pages into a sequence, so these pages carry ids alone and stay quick.
INDEX = """
query Index(
  $owner: String!, $name: String!, $states: [PullRequestState!], $order: IssueOrderField!,
  $first: Int!, $after: String
) {
  repository(owner: $owner, name: $name) {
    pullRequests(
      states: $states, orderBy: {field: $order, direction: DESC}, first: $first, after: $after
    ) {
      totalCount
      pageInfo { hasNextPage endCursor }
      nodes { id }
    }
  }
}
"""

_TALLY = """
fragment Tally on StatusCheckRollupContextConnection {
  totalCount
  checkRunCountsByState { state count }
  statusContextCountsByState { state count }
}
"""

_TEAM_NAME = "... on Team { combinedSlug }"

_REVIEWER = f"requestedReviewer {{ __typename ... on Actor {{ login }} {_TEAM_NAME} }}"

_PULL = f"""
fragment Pull on PullRequest {{
  id number url title body state isDraft createdAt updatedAt
  baseRefName headRefName headRefOid additions deletions changedFiles
  reviewDecision mergeable mergeStateStatus
  repository {{ nameWithOwner }}
  author {{ __typename login }}
  labels(first: 100) {{ nodes {{ name }} }}
  reviewRequests(first: 100) {{ nodes {{ {_REVIEWER} }} }}
  timelineItems(last: 30, itemTypes: [REVIEW_REQUESTED_EVENT, READY_FOR_REVIEW_EVENT]) {{
    nodes {{
      __typename
      ... on ReviewRequestedEvent {{ createdAt {_REVIEWER} }}
      ... on ReadyForReviewEvent {{ createdAt }}
    }}
  }}
  reviews(last: 50) {{ nodes {{ ...Review }} }}
  latestOpinionatedReviews(first: 50) {{ nodes {{ ...Review }} }}
  commits(last: 1) {{
    nodes {{
      commit {{ id oid committedDate statusCheckRollup {{ contexts(first: 1) {{ ...Tally }} }} }}
    }}
  }}
}}

fragment Review on PullRequestReview {{
  id state submittedAt body author {{ __typename login }} commit {{ oid }}
}}
{_TALLY}"""

PULLS = (
    """
query Pulls($ids: [ID!]!) { nodes(ids: $ids) { ...Pull } }
"""
    + _PULL
)

PULL = (
    """
query Pull($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      ...Pull
      latestOpinionatedReviews(first: 50) { nodes { comments(first: 3) { nodes { path body } } } }
    }
  }
}
"""
    + _PULL
)

_CONTEXTS = (
    """
fragment Contexts on StatusCheckRollupContextConnection {
  ...Tally
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on StatusContext { context state createdAt }
    ... on CheckRun {
      databaseId name status conclusion startedAt completedAt
      checkSuite { id app { name } workflowRun { event workflow { databaseId name } } }
    }
  }
}
"""
    + _TALLY
)

# Enough of several commits' checks to tell the state of each.
ROLLUPS = (
    """
query Rollups($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on Commit { oid statusCheckRollup { contexts(first: 100) { ...Contexts } } }
  }
}
"""
    + _CONTEXTS
)

CHECKS = (
    """
query Checks(
  $owner: String!, $name: String!, $revision: String!, $first: Int!, $after: String,
  $number: Int!, $isHead: Boolean!, $withAttempts: Boolean!
) {
  repository(owner: $owner, name: $name) {
    object(expression: $revision) {
      ... on Commit {
        oid
        statusCheckRollup {
          contexts(first: $first, after: $after) {
            ...Contexts
            nodes {
              ... on StatusContext { description targetUrl }
              ... on CheckRun { title summary detailsUrl }
              ... on RequirableByPullRequest @include(if: $isHead) {
                isRequired(pullRequestNumber: $number)
              }
            }
          }
        }
        checkSuites(last: 50) @include(if: $withAttempts) {
          nodes {
            id
            checkRuns(first: 100, filterBy: {checkType: ALL}) {
              nodes { databaseId name conclusion }
            }
          }
        }
      }
    }
  }
}
"""
    + _CONTEXTS
)


def without_team_names(document: str) -> str:
    """A classic token without `read:org` has the whole query refused over this one field."""
    return document.replace(_TEAM_NAME, "")


def repository_variables(repo: str) -> dict[str, str]:
    owner, _, name = repo.partition("/")
    return {"owner": owner, "name": name}
