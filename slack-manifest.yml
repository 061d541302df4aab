# Paste this at https://api.slack.com/apps: Create New App, From a manifest.
display_information:
  name: Pulley
  description: Answers questions about pull requests, diffs and CI. It only reads.
features:
  bot_user:
    display_name: Pulley
    always_online: true
  app_home:
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - mpim:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - message.channels # for follow-ups, and to hear of deleted questions
      - message.groups # likewise
      - message.im
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  token_rotation_enabled: false
