//! A draw's proof, which the gate keeps in parts so that edges can serve it.

use bytes::Bytes;

use super::client::{Gate, as_owner};
use super::keys::SaleKey;
use super::script::Script;
use crate::link::error::{GateError, Result};
use crate::link::{Args, Reply};
use crate::sale::{LedgerIdentity, SaleId};

#[derive(Clone, Copy)]
pub struct ProofPart<'a> {
    pub sale: &'a SaleId,
    pub result_digest: &'a str,
    pub number: u32,
}

impl ProofPart<'_> {
    fn field(self) -> String {
        format!("{}:{}", self.result_digest, self.number)
    }
}

impl Gate {
    pub async fn store_proof_part(
        &self,
        ledger: &LedgerIdentity,
        part: ProofPart<'_>,
        content: &[u8],
    ) -> Result<()> {
        let args = as_owner(ledger)
            .text(part.sale.as_str())
            .text(part.field())
            .text(content);
        self.run_on_sale(Script::StoreProof, part.sale, args)
            .await
            .map(drop)
    }

    pub async fn keep_only_proof(
        &self,
        ledger: &LedgerIdentity,
        sale: &SaleId,
        result_digest: &str,
    ) -> Result<()> {
        let args = as_owner(ledger).text(sale.as_str()).text(result_digest);
        self.run_on_sale(Script::PruneProofs, sale, args)
            .await
            .map(drop)
    }

    pub async fn has_proof_part(&self, part: ProofPart<'_>) -> Result<bool> {
        Ok(self.ask_of_proof("HEXISTS", part).await?.is_true())
    }

    pub async fn proof_part(&self, part: ProofPart<'_>) -> Result<Bytes> {
        let content = self.ask_of_proof("HGET", part).await?;
        content
            .as_bytes()
            .map(Bytes::copy_from_slice)
            .ok_or(GateError::NotLoaded)
    }

    async fn ask_of_proof(&self, command: &'static str, part: ProofPart<'_>) -> Result<Reply> {
        let lane = part.sale.lane();
        let args = Args::default()
            .text(SaleKey::Proof.of(lane, part.sale))
            .text(part.field());
        self.link.send(lane, command, args).await
    }
}
