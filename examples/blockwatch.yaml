# Every kind of channel that can be deployed, and most other keys. The ARNs and addresses are made up.
# Every key is optional: `blockwatch init` writes a smaller file to start from.
name: Blockwatch
installation: production

database:
  clusterArn: arn:aws:rds:us-east-1:111122223333:cluster:platform
  secretArn: arn:aws:secretsmanager:us-east-1:111122223333:secret:blockwatch/database-Ab12Cd
  name: postgres
source: { type: autogpt, schema: platform }

rules: { threshold: 0.5, minExecutions: 10 }
chains: { threshold: 3, cooldown: 1h }
schedule: { every: 1m }
digest: { at: "09:00", timeZone: Europe/Berlin, top: 3 }

channels:
  ops:
    type: discord
    url: { secret: blockwatch/discord }
  team:
    type: slack
    url: { parameter: /blockwatch/slack }
  office:
    type: teams
    url: { secret: blockwatch/teams }
  group:
    type: telegram
    token: { secret: blockwatch/telegram }
    chat: -1001234567890
  shanghai:
    type: dingtalk
    url: { secret: blockwatch/dingtalk, key: url }
    secret: { secret: blockwatch/dingtalk, key: secret }
  phone:
    type: ntfy
    url: { parameter: /blockwatch/ntfy }
  pager:
    type: pagerduty
    routingKey: { secret: blockwatch/pagerduty }
    apiKey: { secret: blockwatch/pagerduty-api }
  mail:
    type: email
    from: Blockwatch <blockwatch@example.com>
    to: oncall@example.com
  relay:
    type: email
    from: blockwatch@example.com
    to: [platform@example.com]
    smtp: { host: smtp.example.com, user: blockwatch, password: { secret: blockwatch/smtp } }
  hook:
    type: webhook
    url: { secret: blockwatch/webhook, key: url }
    secret: { secret: blockwatch/webhook, key: secret }
  errors:
    type: sentry
    dsn: { secret: blockwatch/sentry }
  bus:
    type: eventbridge
    bus: default

ackPage: { enabled: true }

ingest:
  endpoint:
    secret: { secret: blockwatch/ingest }

deploy:
  alarmEmails: oncall@example.com
  logRetention: 30d
