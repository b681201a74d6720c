package canonical

import (
	"strings"
	"unicode"
)

// Spelt returns a phrase in the letter case of a term. That is lower case, but
// for well-known names and abbreviations. It never depends on how one document
// writes a word, since "DNA", "Dna" and "dna" must be counted together.
func Spelt(phrase string) string {
	lower := strings.ToLower(phrase)
	var b strings.Builder
	for lower != "" {
		end := len(lower) - len(strings.TrimLeftFunc(lower, isInWord))
		if word := lower[:end]; end == 0 {
			end = 1
			b.WriteByte(lower[0])
		} else if usual, found := usualSpelling[word]; found {
			b.WriteString(usual)
		} else if len(word) > 2 && strings.Trim(word, "bcdfghjklmnpqrstvwxz") == "" { // no English word lacks a vowel
			b.WriteString(strings.ToUpper(word))
		} else {
			b.WriteString(word)
		}
		lower = lower[end:]
	}
	return b.String()
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// usualSpelling holds names and abbreviations that cannot be mistaken for ordinary words,
// and a few words without a vowel that are not written in capitals.
var usualSpelling = func() map[string]string {
	spellings := map[string]string{}
	for word := range strings.FieldsSeq(`
		DNA RNA cDNA ctDNA mtDNA mRNA miRNA microRNA siRNA tRNA rRNA lncRNA scRNA CRISPR Cas9 ATP ADP NADH NADPH GABA ELISA GWAS qPCR
		HIV COVID SARS MERS CoV HPV MRSA COPD ADHD ARDS NAFLD PCOS ASD IBD TB ICU BMI HbA1c IgG IgE IgA IgM IL EGFR VEGF KRAS HER2
		BRCA1 BRCA2 APOE CD4 CD8 MAPK mTOR PI3K ROS MRI fMRI CT EEG ECG EMG NSAID ROC AUC ANOVA PCA NHANES
		AI IoT API GPU CPU FPGA CMOS MEMS MIMO OFDM UAV RFID GIS LiDAR SQL XML BERT LDA XGBoost 2D 3D 4G 5G 6G
		pH UV IR FTIR MALDI SEM TEM AFM OLED CO2 H2O H2O2 CH4 NH3 N2O NO2 SO2 O2 TiO2 SiO2 ZnO Al2O3 MoS2 NaCl GaAs PM2 PM10
		Alzheimer Parkinson Huntington Crohn Hodgkin Bayes Bayesian Markov Gaussian Poisson Fourier Raman Kalman Dirichlet Boltzmann
		Euler Lagrangian Hamiltonian Hilbert Lyapunov Navier Schrödinger Reynolds Monte Carlo Higgs Fermi Dirac Mendelian
		Africa African America American Asia Asian Europe European Australia Brazil Canada China Chinese England English France Germany
		India Indian Iran Italy Japan Japanese Korea Mexico Nigeria Russia Spain Arctic Antarctic Atlantic Pacific Mediterranean USA UK EU
		Escherichia Staphylococcus Streptococcus Pseudomonas Mycobacterium Salmonella Saccharomyces Arabidopsis Drosophila
		PubMed Scopus Google Twitter Facebook Wikipedia ChatGPT
		ppm ppb rpm bpm mph kpc Mpc kbp kHz MHz GHz THz kWh mmHg Gbps Mbps nth`) {
		spellings[strings.ToLower(word)] = word
	}
	return spellings
}()
