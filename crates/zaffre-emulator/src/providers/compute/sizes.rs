//! Azure's common series of VM sizes. Their names, cores and memory follow Microsoft's pages "Sizes for virtual machines".

/// The pattern of the names with `#` for the cores, the cores of each size, and the gigabytes of memory a core.
const SERIES: [(&str, &[u32], f64); 31] = [
    ("A#_v2", &[1, 2, 4, 8], 2.0),
    ("A#m_v2", &[2, 4, 8], 8.0),
    ("B#s", &[1, 2], 2.0),
    ("B#ms", &[2, 4, 8, 12, 16, 20], 4.0),
    ("B#s_v2 B#as_v2", &[2, 4, 8, 16, 32], 4.0),
    ("B#ls_v2 B#als_v2", &[2, 4, 8, 16, 32], 2.0),
    ("B#ps_v2", &[2, 4, 8, 16], 4.0),
    ("D#_v3 D#s_v3 D#_v4 D#s_v4 D#d_v4 D#ds_v4", TO_64, 4.0),
    ("D#a_v4 D#as_v4 D#_v5 D#s_v5 D#d_v5 D#ds_v5 D#as_v5 D#ads_v5 D#as_v6 D#ads_v6", TO_96, 4.0),
    ("D#s_v6 D#ds_v6", TO_128, 4.0),
    ("D#ls_v5 D#lds_v5 D#als_v6 D#alds_v6", TO_96, 2.0),
    ("D#ls_v6 D#lds_v6", TO_128, 2.0),
    ("D#ps_v5 D#pds_v5", TO_64, 4.0),
    ("D#pls_v5 D#plds_v5", TO_64, 2.0),
    ("D#ps_v6 D#pds_v6", TO_96, 4.0),
    ("D#pls_v6 D#plds_v6", TO_96, 2.0),
    ("DC#as_v5 DC#ads_v5", TO_96, 4.0),
    ("EC#as_v5 EC#ads_v5", &[2, 4, 8, 16, 20, 32, 48, 64], 8.0),
    ("E#_v3 E#s_v3 E#_v4 E#s_v4 E#d_v4 E#ds_v4", &[2, 4, 8, 16, 20, 32, 48], 8.0),
    ("E#a_v4 E#as_v4 E#_v5 E#s_v5 E#d_v5 E#ds_v5 E#as_v5 E#ads_v5", &[2, 4, 8, 16, 20, 32, 48, 64], 8.0),
    ("E#s_v6 E#ds_v6 E#as_v6 E#ads_v6", &[2, 4, 8, 16, 20, 32, 48, 64], 8.0),
    ("E#bs_v5 E#bds_v5 E#ps_v6 E#pds_v6", TO_64, 8.0),
    ("E#ps_v5 E#pds_v5", &[2, 4, 8, 16, 20], 8.0),
    ("F#s_v2", &[2, 4, 8, 16, 32, 48, 64, 72], 2.0),
    ("F#as_v6", TO_64, 4.0),
    ("L#s_v3 L#as_v3", &[8, 16, 32, 48, 64, 80], 8.0),
    ("NC#s_v3", &[6, 12, 24], 112.0 / 6.0),
    ("NC#as_T4_v3", &[4, 8], 7.0),
    ("NC#ads_A100_v4", &[24, 48, 96], 220.0 / 24.0),
    ("NV#s_v3", &[12, 24, 48], 112.0 / 12.0),
    ("NV#ads_A10_v5", &[6, 12], 55.0 / 6.0),
];
const TO_64: &[u32] = &[2, 4, 8, 16, 32, 48, 64];
const TO_96: &[u32] = &[2, 4, 8, 16, 32, 48, 64, 96];
const TO_128: &[u32] = &[2, 4, 8, 16, 32, 48, 64, 96, 128];

/// The names of these older sizes have a rank where others have their cores.
const RANKED: [(&str, u32); 5] = [("1", 1), ("2", 2), ("3", 4), ("4", 8), ("5", 16)];

pub(super) struct Size {
    /// The name without `Standard_`.
    pub name: String,
    pub cores: u32,
    pub gigabytes: f64,
}

pub(super) fn all() -> Vec<Size> {
    let mut sizes = Vec::new();
    for (patterns, counts, each) in SERIES {
        for (pattern, &cores) in
            patterns.split(' ').flat_map(|pattern| counts.iter().map(move |cores| (pattern, cores)))
        {
            let name = pattern.replace('#', &cores.to_string());
            let gigabytes = if name == "B1s" { 1.0 } else { (f64::from(cores) * each).round() };
            sizes.push(Size { name, cores, gigabytes });
        }
    }
    for (family, (rank, cores)) in ["D", "DS"].into_iter().flat_map(|family| RANKED.map(|size| (family, size))) {
        sizes.push(Size { name: format!("{family}{rank}_v2"), cores, gigabytes: f64::from(cores) * 3.5 });
    }
    sizes
}

impl Size {
    /// What its name tells by Azure's convention: the family, the letters for features, and the version.
    pub fn capabilities(&self) -> Vec<(&'static str, &'static str)> {
        let family = self.name.split(|sign: char| sign.is_ascii_digit()).next().unwrap_or_default();
        let features = self.name[family.len()..].split('_').next().unwrap_or_default();
        let version = self.name.rsplit_once("_v").and_then(|(_, number)| number.parse().ok()).unwrap_or(1);
        let (is_premium, is_arm) = (features.contains('s') || family == "DS", features.contains('p'));
        // From version 4 on, and in the second B series, only a `d` stands for a local disk.
        let has_local_disk = features.contains('d')
            || version < 4 && (family, version) != ("B", 2)
            || features.contains('a') && version == 4;
        let is_confidential = ["DC", "EC"].contains(&family);
        let is_fast = self.cores > 1 && (family, version) != ("B", 1);
        let flags = [
            ("AcceleratedNetworkingEnabled", is_fast),
            ("EphemeralOSDiskSupported", is_premium && has_local_disk || is_confidential),
            ("EncryptionAtHostSupported", is_premium),
            ("TrustedLaunchDisabled", is_arm && version < 6 || !is_premium && version < 4),
        ];
        let mut all: Vec<_> = flags.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| (name, "True")).collect();
        all.push(("CpuArchitectureType", if is_arm { "Arm64" } else { "x64" }));
        all.extend(is_confidential.then_some(("ConfidentialComputingType", "SNP")));
        all
    }
}
