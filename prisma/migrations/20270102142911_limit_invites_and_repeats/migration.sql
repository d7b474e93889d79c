-- AlterTable
ALTER TABLE "Token" ADD COLUMN     "expiresAt" TIMESTAMPTZ(3),
ADD COLUMN     "issuerId" TEXT,
ADD COLUMN     "usesLeft" INTEGER;

-- CreateTable
CREATE TABLE "IdempotencyKey" (
    "id" TEXT NOT NULL,
    "requestHash" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "IdempotencyKey_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "IdempotencyKey_at_idx" ON "IdempotencyKey"("at");

-- AddForeignKey
ALTER TABLE "Token" ADD CONSTRAINT "Token_issuerId_fkey" FOREIGN KEY ("issuerId") REFERENCES "Token"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- The record of actions tells, by name, which token made a token or enrolled an agent.
UPDATE "Token" issued SET "issuerId" = (
    SELECT issuer.id FROM "Token" issuer
    WHERE act.by = CASE WHEN issuer."builtIn" THEN issuer.kind::text ELSE issuer.name END
      AND (issuer.kind = 'admin' OR (issuer.kind = 'join' AND act.action = 'enrol'))
      AND issuer.id <> issued.id
      AND issuer."createdAt" <= issued."createdAt"
      AND coalesce(issuer."revokedAt", 'infinity') >= issued."createdAt"
    ORDER BY issuer."createdAt" DESC LIMIT 1)
FROM "Action" act LEFT JOIN "Agent" agent ON agent.id = act.subject
WHERE act.action IN ('enrol', 'create-token') AND issued.id = coalesce(agent."tokenId", act.subject);

-- Invites had no limits. One that has enrolled an agent is used up, and the others get a day.
UPDATE "Token" invite SET
    "expiresAt" = now() + interval '24 hours',
    "usesLeft" = CASE WHEN EXISTS (SELECT FROM "Token" WHERE "issuerId" = invite.id) THEN 0 ELSE 1 END
WHERE kind = 'join' AND NOT "builtIn";
